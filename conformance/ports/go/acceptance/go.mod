// These tests need the checkout around them. Being a module of their own keeps
// them out of the library's zip, where they could not run.
module example.com/tailseal/acceptance

go 1.21

require example.com/tailseal v0.0.0

replace example.com/tailseal => ../
