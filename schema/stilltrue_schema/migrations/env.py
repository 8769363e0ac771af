from alembic import context

context.configure(connection=context.config.attributes["connection"])
with context.begin_transaction():
    context.execute("SET LOCAL lock_timeout = '30s'")
    context.run_migrations()
