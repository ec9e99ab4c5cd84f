"""A whole `reference` episode on `noisy_oracle`, in numba and scipy.

It is PhysTax's reference fitter, made as fast as we could without losing quality:

- Steps are adaptive, as loose in the fit as the noise allows, and a filtered draw ends early.
- Starts are screened in compiled code. A fit is retried only if its residuals are not white.
- The soft-L1 loss is folded into the residuals, which lets least_squares use MINPACK.
- Jacobians are compiled, intervals are linearised, and the ledger is written with orjson.

Its laws are compiled in, where sealab reads them as text, and its scientist is not sealed off.
"""
