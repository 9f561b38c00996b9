package gateway

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/yosida95/uritemplate/v3"

	"contextweaver/internal/app/fleet"
	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/mcp/protocol"
)

// A URI that two servers use is qualified: a prefix and the server's id are put before it.
// That works for a template as well, and needs no memory to undo.
const (
	qualifier = "contextweaver://"
	// pageQualifier keeps the scheme that a page of MCP Apps must have.
	pageQualifier = protocol.PageScheme + "contextweaver/"
)

const (
	// maxURIBytes bounds a template that is matched, and a link that is remembered.
	maxURIBytes = 2048
	// maxCompared is how many templates are compared with each other. Beyond that only equal ones collide.
	maxCompared = 500
)

func qualify(serverID, uri string) string {
	if strings.HasPrefix(uri, protocol.PageScheme) {
		return pageQualifier + serverID + "/" + uri
	}
	return qualifier + serverID + "/" + uri
}

// unqualify returns the server that a qualified URI names, and its own URI. For any other the server is nil.
func (r *request) unqualify(uri string) (*fleet.Server, string) {
	for _, prefix := range []string{qualifier, pageQualifier} {
		rest, qualified := strings.CutPrefix(uri, prefix)
		serverID, own, _ := strings.Cut(rest, "/")
		if qualified && r.mayRead(r.fleet.Server(serverID)) {
			return r.fleet.Server(serverID), own
		}
	}
	return nil, uri
}

// isQualified is for a server's own URI. One that looks qualified must be so again, or it would lead elsewhere.
func (r *request) isQualified(uri string) bool {
	s, _ := r.unqualify(uri)
	return s != nil
}

// mayRead reports whether s is a server whose resources the caller may read.
func (r *request) mayRead(s *fleet.Server) bool {
	return s != nil && s.CanStart() && r.who.MayCall(s.ID+"."+protocol.ReadResource)
}

// A link is a URI that a result gave to a principal.
type link struct{ principal, uri string }

// namedBy returns the server that named a URI outside its lists, as a tool's page or in a link, or nil.
func (r *request) namedBy(uri string) *fleet.Server {
	linker, _ := r.links.Get(link{r.principalKey(), uri})
	for _, id := range append(slices.Clip(r.fleet.Directory().Apps.ServersOf(uri)), linker) {
		if s := r.fleet.Server(id); r.mayRead(s) {
			return s
		}
	}
	return nil
}

// qualifyResources qualifies the URIs that another server has too.
func (r *request) qualifyResources(all []offer) {
	collides := sharedKeys(all)
	for i, o := range all {
		namer := r.namedBy(o.own)
		if collides[o.own] || (namer != nil && namer != o.server) || r.isQualified(o.own) {
			all[i].key = qualify(o.server.ID, o.own)
		}
	}
}

// qualifyTemplates qualifies the templates that can give the same URI as another server's.
func (r *request) qualifyTemplates(all []offer) {
	collides := sharedKeys(all)
	for i := range all {
		all[i].fits = matcher(all[i].own)
	}
	compared := all[:min(len(all), maxCompared)]
	for _, o := range compared {
		example := expression().ReplaceAllStringFunc(o.own, exampleOf)
		for _, other := range compared {
			if other.server != o.server && other.fits(example) {
				collides[o.own], collides[other.own] = true, true
			}
		}
	}
	for i, o := range all {
		if collides[o.own] || r.isQualified(o.own) {
			all[i].key = qualify(o.server.ID, o.own)
		}
	}
}

// sharedKeys returns the set of URIs or templates that several servers list.
func sharedKeys(all []offer) map[string]bool {
	first := map[string]*fleet.Server{}
	shared := map[string]bool{}
	for _, o := range all {
		if first[o.own] == nil {
			first[o.own] = o.server
		} else if first[o.own] != o.server {
			shared[o.own] = true
		}
	}
	return shared
}

var expression = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{[^}]+\}`) })

// exampleOf returns something that an expression of a template can expand to.
func exampleOf(expression string) string {
	switch operator := expression[1:2]; operator {
	case "/", ".":
		return operator + "x"
	case "?", "&", ";", "#":
		return ""
	}
	return "x"
}

// matcher returns a function that reports whether a URI is a template or one of its expansions.
func matcher(template string) func(uri string) bool {
	fixed, _, _ := strings.Cut(template, "{")
	pattern := sync.OnceValue(func() *regexp.Regexp {
		if len(template) > maxURIBytes {
			return nil
		}
		parsed, err := uritemplate.New(template)
		if err != nil {
			return nil
		}
		return parsed.Regexp()
	})
	return func(uri string) bool {
		if !strings.HasPrefix(uri, fixed) {
			return false
		}
		return uri == template || (pattern() != nil && pattern().MatchString(uri))
	}
}

// followLinks remembers that the links in a tool's result or a prompt lead to
// their server. It returns the result with those qualified that would lead to another.
func (r *request) followLinks(s *fleet.Server, result json.RawMessage) json.RawMessage {
	if !s.Offers(protocol.ReadResource) {
		return result
	}
	r.lastCalled.Put(r.principalKey(), s.ID)
	if !bytes.Contains(result, []byte(`"resource_link"`)) {
		return result
	}
	follow := func(block []byte) []byte {
		if rawjson.GetString(block, "type") != "resource_link" {
			return block
		}
		uri := rawjson.GetString(block, "uri")
		if routed := r.followLink(s, uri); routed != uri {
			return rawjson.Set(block, "uri", rawjson.Quote(routed))
		}
		return block
	}
	result = mapElements(result, "content", follow)
	return mapElements(result, "messages", func(message []byte) []byte {
		return setIfChanged(message, "content", follow(rawjson.Get(message, "content")))
	})
}

func (r *request) followLink(s *fleet.Server, uri string) string {
	// A client or a model may fetch such a link itself.
	isWeb := strings.HasPrefix(uri, "https://") || strings.HasPrefix(uri, "http://")
	owner := r.knownOwner(uri)
	leadsElsewhere := (owner != nil && owner != s) || r.isQualified(uri)
	if leadsElsewhere && !isWeb {
		return qualify(s.ID, uri)
	}
	if !leadsElsewhere && len(uri) <= maxURIBytes {
		r.links.Put(link{r.principalKey(), uri}, s.ID)
	}
	return uri
}

// mapElements returns an object with change applied to each element of one member.
func mapElements(object []byte, key string, change func(element []byte) []byte) []byte {
	elements := slices.Collect(rawjson.Elements(rawjson.Get(object, key)))
	changed := false
	for i, element := range elements {
		elements[i] = change(element)
		changed = changed || !bytes.Equal(elements[i], element)
	}
	if !changed {
		return object
	}
	return rawjson.Set(object, key, rawjson.Array(elements...))
}

func setIfChanged(object []byte, key string, value []byte) []byte {
	if bytes.Equal(rawjson.Get(object, key), value) {
		return object
	}
	return rawjson.Set(object, key, value)
}

// withQualifiedURI returns the contents of a resource, or a notice about it, under its qualified URI.
func withQualifiedURI(s *fleet.Server, object []byte) []byte {
	return rawjson.Set(object, "uri", rawjson.Quote(qualify(s.ID, rawjson.GetString(object, "uri"))))
}
