package link

import (
	"context"
	"errors"
)

func dialHTTP(context.Context, *Conn) error { return errors.ErrUnsupported }
