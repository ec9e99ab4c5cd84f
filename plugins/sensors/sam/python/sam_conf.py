"""The `sam_conf` sensor. It asks just what `sam` asks, so the two share every reply."""

import sam


class SamWithConfidence(sam.Sam):
    shows_confidence = True
