"""The template's measurements on every shape, how well they agree, and where their error lies."""

from annotate.measurements.result_tables import measurement_tables, measurements_json, values_table
from annotate.measurements.results import MeasurementAgreement, MeasurementResults, measure

__all__ = [
    "MeasurementAgreement",
    "MeasurementResults",
    "measure",
    "measurement_tables",
    "measurements_json",
    "values_table",
]
