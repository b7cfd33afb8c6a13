"""Making a workspace, and editing its params.yaml."""
