package main

import (
	"reflect"
	"strings"
	"testing"
)

func TestGeneratedCasesAreSeededAndAnswerable(t *testing.T) {
	cases := generate(7)
	if !reflect.DeepEqual(cases, generate(7)) || reflect.DeepEqual(cases, generate(8)) {
		t.Error("the cases do not follow the seed")
	}
	for _, c := range cases {
		if len(c.payload) <= 8000 || len(c.Expect) == 0 || (c.Type == lookup) != (c.Intent != "") {
			t.Errorf("%s (%s) would not test the firewall", c.File, c.Type)
		}
		if first := c.Expect[0]; first == "" || !strings.Contains(c.payload, first) {
			t.Errorf("%s lacks its answer %q", c.File, first)
		}
	}
}
