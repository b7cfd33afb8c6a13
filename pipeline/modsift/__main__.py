from modsift.cli import main

main()
