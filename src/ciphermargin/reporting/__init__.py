"""Private. Results as text, JSON, Markdown, CSV and figures."""
