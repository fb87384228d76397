"""Users' folders and tables, as datasets of transcripts."""
