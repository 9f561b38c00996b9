// Package e2e tests the built binary from outside, as its users meet it.
//
// Most tests begin with newRig, in main_test.go, which starts a gateway in front
// of the mock server. The command line is tested by the scripts in testdata.
package e2e
