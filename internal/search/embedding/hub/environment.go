package hub

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// These functions read the variables that huggingface_hub documents.

func isOn(variable string) bool {
	return slices.Contains([]string{"1", "ON", "YES", "TRUE"}, strings.ToUpper(os.Getenv(variable)))
}

func timeout(variable string) time.Duration {
	seconds, err := strconv.Atoi(os.Getenv(variable))
	if err != nil || seconds <= 0 {
		seconds = 30
	}
	return time.Duration(min(seconds, 24*60*60)) * time.Second
}

func pathIn(variable, fallback string) string {
	path := cmp.Or(os.Getenv(variable), fallback)
	if rest, inHome := strings.CutPrefix(path, "~"); inHome {
		home, _ := os.UserHomeDir() // without one, the path is just not found
		return filepath.Join(home, rest)
	}
	return path
}

func hubHome() string {
	return pathIn("HF_HOME", filepath.Join(pathIn("XDG_CACHE_HOME", "~/.cache"), "huggingface"))
}

func hubCache() string { return pathIn("HF_HUB_CACHE", filepath.Join(hubHome(), "hub")) }

func token() string {
	if isOn("HF_HUB_DISABLE_IMPLICIT_TOKEN") {
		return ""
	}
	saved, _ := os.ReadFile(pathIn("HF_TOKEN_PATH", filepath.Join(hubHome(), "token"))) // most users have none
	return strings.TrimSpace(cmp.Or(os.Getenv("HF_TOKEN"), os.Getenv("HUGGING_FACE_HUB_TOKEN"), string(saved)))
}
