"""Canvas through its REST API: `pulling` feeds the import, and `pushing` follows the export."""
