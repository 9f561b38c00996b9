package install

import (
	"fmt"
	"slices"

	"github.com/tailscale/hujson"

	"contextweaver/internal/app/config"
)

// The keys of hooks and of variables in a client's settings.
const (
	hooksKey = "hooks"
	envKey   = "env"
)

// A hookFormat is how a client's JSON lists the hooks that follow a tool.
type hookFormat struct {
	event   string
	matcher string // of the group that holds our handler; empty if handlers are not in groups
	field   string // of a handler, which holds its command line
	shell   shell
	named   bool   // a handler has a name, by which the user switches it off
	blank   string // a file with no hooks, if the file is for ours alone
}

// A handler is a hook as it is written to a file.
type handler struct {
	Name       string `json:"name,omitempty"`
	Type       string `json:"type"`
	Command    string `json:"command,omitempty"`
	Bash       string `json:"bash,omitempty"`
	PowerShell string `json:"powershell,omitempty"`
}

// item returns what is added to the event's list to run a command line.
func (h hookFormat) item(line string) any {
	item := handler{Type: "command"}
	switch h.field {
	case "bash":
		item.Bash = line
	case "powershell":
		item.PowerShell = line
	default:
		item.Command = line
	}
	if h.named {
		item.Name = entryName
	}
	if h.matcher == "" {
		return item
	}
	return struct {
		Matcher string    `json:"matcher"`
		Hooks   []handler `json:"hooks"`
	}{h.matcher, []handler{item}}
}

// hookSettings is a client's JSON file, open for changes to our hook and shell prefix.
type hookSettings struct {
	*jsonFile
	hookFormat
	path    string
	client  string
	program string
}

func (c Client) openHookSettings(path string, data []byte, program string) (*hookSettings, error) {
	if withoutSpace(data) == "" {
		data = []byte(c.hooks.format.blank)
	} else if _, err := config.ParseSettings(path, data); err != nil { // its error quotes no value
		return nil, err
	}
	f, err := parseJSON(path, data)
	if err != nil {
		return nil, err
	}
	if !f.descend() {
		return nil, fmt.Errorf("%s is not a JSON object; correct it", path)
	}
	return &hookSettings{f, c.hooks.format, path, c.Name, program}, nil
}

func (s *hookSettings) events() *hujson.Array {
	return listIn(lookup(lookup(&s.root, hooksKey), s.event))
}

// commandOf returns the program and flags of a handler of ours, or else nil.
func (s *hookSettings) commandOf(handler *hujson.Value) []string {
	return ownCommand(s.shell.split(textIn(lookup(handler, s.field))), s.client, s.program)
}

// handlers returns those of the event's handlers that are ours.
func (s *hookSettings) handlers() (ours []*hujson.Value) {
	var collect func(*hujson.Array)
	collect = func(list *hujson.Array) {
		if list == nil {
			return
		}
		for i := range list.Elements {
			item := &list.Elements[i]
			if s.commandOf(item) != nil {
				ours = append(ours, item)
			}
			collect(listIn(lookup(item, hooksKey)))
		}
	}
	collect(s.events())
	return ours
}

// setHook makes our hook run a command line. One that is there keeps all else that the user gave it.
func (s *hookSettings) setHook(line string) error {
	if ours := s.handlers(); len(ours) > 0 {
		for _, handler := range ours {
			setText(lookup(handler, s.field), line)
		}
		return nil
	}
	if !s.descend(hooksKey) {
		return fmt.Errorf("%q in %s is not an object; correct it", hooksKey, s.path)
	}
	if !s.has(s.event) {
		s.insert(s.event, &hujson.Array{})
	}
	if s.events() == nil {
		return fmt.Errorf("%s.%s in %s is not a list; correct it", hooksKey, s.event, s.path)
	}
	return s.push(s.events(), s.item(line))
}

// removeHook deletes our handlers, and each group that held nothing else.
func (s *hookSettings) removeHook() {
	if s.events() == nil {
		return
	}
	isOurs := func(handler *hujson.Value) bool { return s.commandOf(handler) != nil }
	s.removeItems(s.events(), func(item *hujson.Value) bool {
		group := listIn(lookup(item, hooksKey))
		if group == nil || len(group.Elements) == 0 {
			return isOurs(item)
		}
		s.removeItems(group, isOurs)
		return len(group.Elements) == 0
	})
}

// prefix returns the shell prefix that the file sets, whoever's it is.
func (s *hookSettings) prefix() string {
	return textIn(lookup(lookup(&s.root, envKey), prefixVariable))
}

func (s *hookSettings) setPrefix(script string) error {
	if !s.descend(envKey) {
		return fmt.Errorf("%q in %s is not an object; correct it", envKey, s.path)
	}
	if !s.has(prefixVariable) {
		s.insert(prefixVariable, hujson.String(""))
	}
	setText(s.get(prefixVariable), script)
	return nil
}

func (s *hookSettings) hasOurs() bool { return len(s.handlers()) > 0 || isOurPrefix(s.prefix()) }

// removeOurs deletes our hook and prefix, and then the empty lists and objects that an earlier version of the file lacked.
func (s *hookSettings) removeOurs(earlier *hookSettings) {
	s.removeHook()
	if isOurPrefix(s.prefix()) && s.descend(envKey) {
		s.remove(prefixVariable)
	}
	for _, key := range [][]string{{hooksKey, s.event}, {hooksKey}, {envKey}} {
		parent, name := key[:len(key)-1], key[len(key)-1]
		switch now, was := s.at(key), earlier.at(key); {
		case !isEmpty(now):
		case was == nil:
			s.descend(parent...)
			s.remove(name)
		case isEmpty(was):
			now.Value = was.Value // as it was spelt
		}
	}
}

func (s *hookSettings) at(key []string) *hujson.Value {
	v := &s.root
	for _, name := range key {
		v = lookup(v, name)
	}
	return v
}

// isBlank reports whether the file says nothing.
func (s *hookSettings) isBlank() bool {
	return slices.Contains([]string{"{}", withoutSpace([]byte(s.blank))}, withoutSpace(s.root.Pack()))
}
