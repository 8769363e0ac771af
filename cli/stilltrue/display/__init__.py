"""How replies look in a terminal. Stored text is only ever shown as plain text."""
