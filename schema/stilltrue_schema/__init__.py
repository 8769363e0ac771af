"""Tables, migrations, queries and the job ledger."""
