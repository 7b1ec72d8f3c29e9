"""Running a request: reading it, clustering it, and the processes that do so."""
