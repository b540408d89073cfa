from lwr_cli.cli.app import main

main()
