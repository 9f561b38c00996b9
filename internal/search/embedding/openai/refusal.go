package openai

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// refusal is an answer other than 200 OK.
type refusal struct {
	status     int
	message    string // without secrets
	retryAfter time.Duration
}

// refusalOf returns the refusal in err, or the zero one.
func refusalOf(err error) refusal {
	r, _ := errors.AsType[refusal](err)
	return r
}

func (r refusal) Error() string {
	said := fmt.Sprintf("the embeddings endpoint answered HTTP %d", r.status)
	switch {
	case r.status == http.StatusUnauthorized || r.status == http.StatusForbidden:
		return said + "; check embeddings.api_key" // its message may quote a part of the key
	case r.status/100 == 3:
		return said + ", a redirect, which is not followed; set embeddings.url to the final address"
	case r.status == http.StatusNotFound:
		return said + ": " + r.message + "; check embeddings.url and embeddings.model"
	}
	return said + ": " + r.message
}

// tooLarge has to go by the wording: providers share no code for it, and llama.cpp answers 500.
func (r refusal) tooLarge() bool {
	if !r.BadInput() && r.status != http.StatusInternalServerError {
		return false
	}
	signs := []string{"too large", "too long", "too many", "maximum", "max ", "context length", "context size", "batch size"}
	message := strings.ToLower(r.message)
	return r.status == http.StatusRequestEntityTooLarge ||
		slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(message, sign) })
}

// BadInput reports whether other texts may fare better.
func (r refusal) BadInput() bool {
	switch r.status {
	case http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity:
		return true
	}
	return false
}

// RetryAfter is how long the endpoint asked to be left alone, or zero.
func (r refusal) RetryAfter() time.Duration { return r.retryAfter }

func (r refusal) temporary() bool {
	busy := r.status == http.StatusTooManyRequests || r.status == http.StatusRequestTimeout
	serverFault := r.status/100 == 5 && !r.tooLarge()
	return busy || serverFault
}

// retryAfter reads seconds or a date. It believes no more than an hour.
func retryAfter(header string) time.Duration {
	if seconds, err := strconv.ParseFloat(header, 64); err == nil && seconds > 0 {
		return time.Duration(min(seconds, time.Hour.Seconds()) * float64(time.Second))
	}
	if date, err := http.ParseTime(header); err == nil {
		return min(max(time.Until(date), 0), time.Hour)
	}
	return 0
}
