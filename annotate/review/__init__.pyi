from .suspect_queue import Suspect as Suspect
from .suspect_queue import suspects as suspects
from .tables import decisions_table as decisions_table
from .tables import suspects_table as suspects_table
