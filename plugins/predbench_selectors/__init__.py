"""Selectors of a power posterior's tempering parameter, in linear regression.

These are the public names. Each is imported on first use.
"""

lazy from .decorator import selector as selector
lazy from .estimator import TemperedClassifier as TemperedClassifier
lazy from .estimator import TemperedRegressor as TemperedRegressor
lazy from .laws import Outcomes as Outcomes
lazy from .laws import TestSet as TestSet
lazy from .models.convex.plugged_in import model as model
lazy from .models.fits import Fit as Fit
lazy from .models.fits import Fits as Fits
lazy from .models.scores import Prediction as Prediction
lazy from .models.scores import expected_loss as expected_loss
lazy from .models.scores import log_score as log_score
lazy from .models.scores import plug_in_log_score as plug_in_log_score
lazy from .models.scores import point_loss as point_loss
lazy from .posterior import Posterior as Posterior
lazy from .rates import regimes as regimes
lazy from .sample import Sample as Sample
lazy from .search import Loss as Loss
lazy from .selection import Selection as Selection
lazy from .selection import criterion as criterion
lazy from .selection import select as select
