"""What keeps programs and workspaces of release 0.1.0 running."""
