package sandbox

const (
	// jobVariable, in a child's environment, names the job that it must do.
	jobVariable = "CONTEXTWEAVER_SANDBOX_JOB"
	// replyMark sets the reply apart from what other initializers may print.
	replyMark = "\x00contextweaver-sandbox\x00"
	// preparedMark starts the line that ends a job's Prepare. Its note follows, as JSON.
	preparedMark = "\x00contextweaver-prepared\x00"
	// outOfMemory is what the runtime, and our watchdog, write to stderr.
	outOfMemory = "out of memory"
)

// A requestHeader is one line of JSON on the child's stdin. The input follows
// it. The parent then keeps stdin open, so that its end means the parent's death.
type requestHeader[Request any] struct {
	Request    Request
	InputBytes int
}

// A replyHeader is one line of JSON on the child's stdout, after replyMark. The
// output follows it.
type replyHeader[Reply any] struct {
	Reply Reply
	Fault Fault // empty on success
}
