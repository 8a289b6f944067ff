module example.com/tailseal

go 1.21
