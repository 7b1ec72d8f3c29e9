"""HTTP alone: routes, errors, access and limits."""
