module tailseal

go 1.21
