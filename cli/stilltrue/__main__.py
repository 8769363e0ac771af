from stilltrue.main import main

main()
