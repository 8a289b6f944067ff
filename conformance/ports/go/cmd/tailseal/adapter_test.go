package main

import (
	"fmt"
	"strings"
	"testing"

	"example.com/tailseal"

	"example.com/tailseal/internal/cli"
)

const greeting = "TAILSEAL-ADAPTER/1\n"

func TestAdapterAnswersEachRequest(t *testing.T) {
	sealed, unread := tailseal.SealString("\n\x00\xff"), "TAILSEAL/2"+strings.Repeat("x", 1<<20)
	requests := fmt.Sprintf("1 %d\nverify\n%s", len(unread), unread) +
		"1 3\nseal\n\n\x00\xff" + "2 0\nopen\n--stream\n" + "0 0\n"
	want := greeting + "23 0\n" + fmt.Sprintf("0 %d\n%s", len(sealed), sealed) + "20 0\n" + "2 0\n"
	if got := runWith(requests, "adapter"); got.code != 0 || got.stdout != want {
		t.Errorf("got %+v", got)
	}
}

func TestAdapterFailsOnABadRequest(t *testing.T) {
	for _, request := range []string{"1 0", "1 0\nseal", "1 3\nseal\nHi", "1 -1\nseal\n", "seal\n"} {
		if got := runWith(request, "adapter"); got.code != cli.ExitFailure || got.stdout != greeting {
			t.Errorf("%q: got %+v", request, got)
		}
	}
}
