"""All that is known of what earlier kits stored. Everything else reads only today's formats."""
