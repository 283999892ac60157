"""The database: tables, migrations, and operations that each run inside one transaction."""
