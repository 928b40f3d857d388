"""The template's measurements on every shape, how well they agree, and where their error lies."""

from annotate.measurements.measuring import Measured, MeasurementAgreement, measure
from annotate.measurements.result_tables import measured_json, measurement_tables, values_table

__all__ = [
    "Measured",
    "MeasurementAgreement",
    "measure",
    "measured_json",
    "measurement_tables",
    "values_table",
]
