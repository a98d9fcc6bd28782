"""Working models. Each sees data that is scaled so that the prior is β ~ N(0, I).

`working.py` says what a model is, and `fits.py` what it offers to selectors. The linear predictor
is η = x'β, plus any offset.
"""
