package install

import (
	"bytes"
	"slices"
)

// hookSweep returns steps for the files where hooks of ours may be, whether or not the journal knows them:
// settings get copied between machines. Undone last, they leave no setting that names a deleted script.
func (p *Plan) hookSweep(opts Options) (steps []step) {
	for _, c := range opts.Clients {
		path := c.hookFile(opts.project())
		isRecorded := slices.ContainsFunc(p.journal.Steps, func(s step) bool { return s.Client == c.Name && s.Hook != "" })
		isWanted := opts.Hooks || isRecorded
		if path == "" || !isWanted {
			continue
		}
		steps = append(steps, step{Client: c.Name, Path: path, Hook: c.hooks.kind})
		if c.hooks.takesPrefix {
			steps = append(steps, step{Client: c.Name, Path: prefixPath(opts.Config), Hook: wholeFile})
		}
	}
	return steps
}

// withoutHooks takes back a step that installed hooks. It returns nil if the file is to go.
func (c Client) withoutHooks(s step, data, earlier []byte, program string) ([]byte, error) {
	switch {
	case data == nil, s.Hook == wholeFile && isMarked(data):
		return nil, nil
	case s.Hook == wholeFile: // the user has made it their own
		return data, nil
	case sum(data) == s.Sum:
		return earlier, nil
	}
	settings, err := c.openHookSettings(s.Path, data, program)
	if err != nil {
		return nil, err
	}
	isRecorded := s.Sum != ""
	if !isRecorded && !settings.hasOurs() {
		return data, nil
	}
	from, err := c.openHookSettings(s.Path, earlier, program)
	if err != nil {
		return nil, err
	}
	settings.removeOurs(from)
	weMadeIt := earlier == nil && (isRecorded || settings.blank != "")
	if weMadeIt && settings.isBlank() {
		return nil, nil
	}
	if len(bytes.TrimSpace(data)) == 0 {
		return data, nil
	}
	return settings.bytes(), nil
}

// mentionProjectHooks names the hooks in the working directory that only init --project --undo would remove.
func (p *Plan) mentionProjectHooks(c Client, opts Options) {
	path := c.hookFile(opts.Dir)
	isPlanned := slices.ContainsFunc(p.changes, func(ch change) bool { return ch.Path == path })
	if path == "" || opts.Project || isPlanned {
		return
	}
	if check := (hookCheck{Client: c, opts: opts, project: opts.Dir}); check.status().Installed {
		p.say("%s keeps this project's hooks; init --project --undo removes them", path)
	}
}
