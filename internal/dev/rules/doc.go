// Package rules holds only tests, of the module as a whole: the direction of its
// imports (layers_test.go), its exported API against api.txt (api_test.go), that
// its examples work in another module (examples_test.go), and the style of its
// source (style_test.go).
package rules
