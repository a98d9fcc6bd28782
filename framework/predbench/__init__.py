"""Plugin-based benchmarks for Bayesian prediction methods.

These are the public names. Each is imported on first use.
"""

lazy from .api.merging import merge as merge
lazy from .api.replaying import replay as replay
lazy from .api.reproduction import reproduce as reproduce
lazy from .api.results import Results as Results
lazy from .api.results import compare as compare
lazy from .api.results import load as load
lazy from .api.runner import run as run
lazy from .contracts.claims import Claim as Claim
lazy from .contracts.claims import RunScenarios as RunScenarios
lazy from .contracts.clock import shared_property as shared_property
lazy from .contracts.clock import untimed as untimed
lazy from .contracts.errors import InputError as InputError
lazy from .contracts.errors import Invalid as Invalid
lazy from .contracts.errors import MethodError as MethodError
lazy from .contracts.errors import Skip as Skip
lazy from .contracts.errors import suggestion as suggestion
lazy from .contracts.hooks import hookimpl as hookimpl
lazy from .contracts.hooks import methods_in as methods_in
lazy from .contracts.limits import MAX_CELLS as MAX_CELLS
lazy from .contracts.logs import log as log
lazy from .contracts.method import Method as Method
lazy from .contracts.properties import Example as Example
lazy from .contracts.properties import Property as Property
lazy from .contracts.properties import Trial as Trial
lazy from .contracts.record_formats import to_csv as to_csv
lazy from .contracts.record_formats import to_json as to_json
lazy from .contracts.results import CaseResult as CaseResult
lazy from .contracts.results import ScenarioResult as ScenarioResult
lazy from .contracts.style import Style as Style
lazy from .contracts.style import panels as panels
lazy from .contracts.tables import Table as Table
lazy from .contracts.task import Bounded as Bounded
lazy from .contracts.task import Metric as Metric
lazy from .contracts.task import Model as Model
lazy from .contracts.task import Process as Process
lazy from .contracts.task import Task as Task
lazy from .contracts.validation import ByKind as ByKind
lazy from .developing.benchmarks import method_benchmarks as method_benchmarks
lazy from .developing.conformance import check as check
lazy from .files.options import table_options as table_options
lazy from .files.reading import read_table as read_table
lazy from .files.sheet import Sheet as Sheet
lazy from .registry.discovery import Registry as Registry
lazy from .registry.discovery import find_method as find_method
lazy from .registry.discovery import find_model as find_model
lazy from .registry.discovery import model_keys as model_keys
