from .summary import Agreement as Agreement
from .summary import agreement as agreement
from .tables import agreement_tables as agreement_tables
