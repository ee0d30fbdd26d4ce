from proofmill_server.cli import main

main()
