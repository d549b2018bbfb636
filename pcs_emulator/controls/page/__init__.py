"""The parts of the page's overview. Each gives one page of a list, and none changes anything."""
