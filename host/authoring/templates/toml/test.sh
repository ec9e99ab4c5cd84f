# Run with `sh test.sh`: checks that the universe is sound, and a fair task.
exec "${SEALAB:-sealab}" plugin check "$(dirname "$0")"
