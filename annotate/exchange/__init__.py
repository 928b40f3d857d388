"""Moving labels between a study and other programs: importing, its checks, and exporting."""
