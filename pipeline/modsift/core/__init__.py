"""What every other folder uses: errors, the base of settings, atomic files and storage."""
