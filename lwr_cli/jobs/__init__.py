"""What the commands do: tables go into the core, and results come out as tables and figures."""
