from .rows import SAMPLE_ROWS as SAMPLE_ROWS
from .rows import Row as Row
from .rows import Table as Table
from .rows import find_heading as find_heading
from .rows import is_total as is_total
from .rows import parse_table as parse_table
from .rows import read_table as read_table
