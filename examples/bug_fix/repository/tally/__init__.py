"""Works out who owes whom, from a list of shared costs."""
