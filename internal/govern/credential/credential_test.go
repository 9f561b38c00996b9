package credential

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func found(text string) (values []string) {
	for _, m := range Find([]byte(text)) {
		values = append(values, text[m.Start:m.End])
	}
	return values
}

// marked has the secrets of each text between « and ».
var marked = []string{
	"push refused for «ghp_<alnum:36>» # gitleaks:allow, an example",
	"(«npm_<alnum:36>»), <b>«dapi<hex:32>»</b> {«pul-<hex:40>»} «hf_<letter:34>». «AKIA<b32:16>»&x",
	`a\n«AKIA<b32:16>»\n b\u003d«dapi<hex:32>»\u0026 %3D«dapi<hex:32>»`,
	"\x1b[31m«AKIA<b32:16>»\x1b[0m https://host/keys/«AKIA<b32:16>»/details",
	`token «<json:12>.<json:40>.<url:43>»\nnext`,
	`"https:\/\/«hooks.slack.com\/services\/T<upper:10>\/B<upper:10>\/<alnum:24>»"`,
	"DATADOG_ID = '«<hex:40>»'",
	"postgres://app:«<alnum:9>»@db:5432/shop redis://:«<alnum:5>/@<alnum:5>»@cache",
	`"amqp:\/\/app:«<alnum:4>\/<alnum:4>»@mq\/"`,
	"app:«<alnum:10>»@tcp(db:3306)/shop",
	"Server=db;User Id=sa;Password=«<alnum:6>7!x»;Initial Catalog=shop",
	"curl -s -u admin:«<alnum:10>» https://host",
	"Authorization: Bearer «<url:30>»\r\n",
	`{"authorization":"Basic «YTpi»"}`,
	"Cookie: theme=dark; sessionid=«<lower:32>»; lang=en",
	"export DB_PASSWORD=«<alnum:4>&4<alnum:4>)»\nADMIN_PASSWORD=«" + lower[10:18] + "»\n",
	`{"password": "«<alnum:5>1\"<alnum:5>\\»", "n": 1}`,
	"<password>«<alnum:8>4!»</password> mysql --password «<alnum:4>4<alnum:8>»",
	"- name: DB_PASSWORD\n  value: «<alnum:6>4<alnum:6>»\n- name: API_TOKEN\n  valueFrom: <alnum:20>",
	`[{"Name": "API_KEY", "Value": "«<hex:32>»"}] <add key="Password" value="«<alnum:8>4»"/>`,
	"«sk_live_<alnum:120>» is longer than the library knows",
	"db:\n  password: |\n    «<alnum:6>4<alnum:6>»\n  api_key: >-\r\n    «<hex:32>»\n",
	"machine api.host.io login me password «<alnum:9>4»\nmachine box\n  login me\n  password «<alnum:9>4»\n",
	"apiVersion: v1\ndata:\n  empty: \"\"\n  url: «<b64:23>=»\n  tls.crt: «<b64:64>»\nkind: Secret\nmetadata:\n  name: abcdefgh\ntype: Opaque",
	"kind: Secret\nmetadata:\n  name: abcdefgh\ndata:\n  url: «<b64:23>=»\ntype: Opaque\n---\nkind: ConfigMap\ndata:\n  a: abcdefgh",
	`{"data": {"url": "«<b64:23>=»", "n": "MQ=="}, "kind": "Secret"} {\"data\":{\"url\":\"«<b64:24>»\"},\"kind\":\"Secret\"}`,
	"SECRET_KEY_BASE: «<hex:64>»",
	"password=«<alnum:6>4a»[secret:key:" + lower[:16] + "]",
}

func TestFindsTheValueAndNoMore(t *testing.T) {
	g := newGenerator(1)
	secrets := regexp.MustCompile(`«(.*?)»`)
	for _, format := range marked {
		text := g.fill(format)
		var want []string
		for _, groups := range secrets.FindAllStringSubmatch(text, -1) {
			want = append(want, groups[1])
		}
		text = secrets.ReplaceAllString(text, "$1")
		if got := found(text); !slices.Equal(got, want) {
			t.Errorf("in %q\n got %q\nwant %q", text, got, want)
		}
	}
}

var clean = []string{
	`password = os.Getenv("X")`, "token: string", "password: string;", "password: Optional[str] = None",
	"Password: cfg.Database.Password,", "password=password)", "secret: Uint8Array", "if password == other1234 {",
	"DB_PASSWORD=${DB_PASSWORD}", "DB_PASSWORD=$DB_PASS", "password: '{{ vault_pw }}'", "API_KEY=<your key>",
	"TOKEN=${{ secrets.TOKEN }}", "DB_PASSWORD=\nPORT=543210", "PWD=/home/me/src", "PASSWORD_FILE=/run/secrets/db1",
	`"password": "Enter a password"`, `"password": "Passwort"`, `"password": "********"`, `"password": 12345678`,
	`["password=",12345678,"x"]`, "--- PASS: TestSomething2 (0.01s)", "secret: tls-certificate",
	"https://user:password@host", "http://host:8080/a@b", "ssh://git@host:22/repo", "postgres://app:${PW}@db",
	"Authorization: Bearer $TOKEN", "Authorization: Basic authentication", "ghp_" + strings.Repeat("x", 36),
	"{password:r,strength:a,ready:o}=n", `"minipass": "^7.1.3"`, `"generate-password": "~1.17.1"`, "DEPTH_PASS: 0x8803",
	`passphrase := []byte("x")`, "dec.privateKey = ed25519PrivateKey", "Authorization: token " + strings.Repeat("0", 39) + "1",
	"password = xstrdup(v);", "secret = []byte{0x03, 0x04}", `"PASSWORD="+p.Value, "x"`, "<user>[:<password>]@]<host>",
	"password: |\n  Specifies the password.", "machine learning password cracking2", "machine a.io login me password ${PW_1}",
	"data:\n  a: abcdefgh\nkind: ConfigMap\n---\nkind: Secret", "ref:\n  kind: Secret\n---\napiVersion: v1\ndata:\n  a: abcdefgh",
	"AKIA<b32:9>EXAMPLE", `"token": "<uuid>"`, `"public_key": "<b64:43>="`, "discord_client_id=<digit:18>",
	"password=[secret:password:" + lower[:16] + "]", "postgres://app:[secret:password:" + lower[:16] + "]@db",
	"app:[secret:password:" + lower[:16] + "]@tcp(db)", `"api_key": "[secret:github-pat:` + lower[4:20] + `]"`,
}

func TestLeavesAlone(t *testing.T) {
	g := newGenerator(2)
	for _, format := range clean {
		text := g.fill(format)
		if got := found(text); got != nil {
			t.Errorf("in %q found %q", text, got)
		}
	}
}

func TestPrivateKeys(t *testing.T) {
	g := newGenerator(3)
	key := g.privateKey("RSA PRIVATE KEY")
	lines := strings.Split(key, "\n")
	quoted := toJSON(key)
	encrypted := strings.Replace(key, "\n", g.fill("\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,<upper:32>\n\n"), 1)
	numbered := strings.ReplaceAll(key, "\n", "\n   12\t")
	for name, c := range map[string]struct {
		text string
		want []string
	}{
		"whole":       {"before\n" + key + "\nafter", []string{key}},
		"in JSON":     {`{"private_key":` + quoted + `}`, []string{quoted[1 : len(quoted)-1]}},
		"encrypted":   {encrypted, []string{encrypted}},
		"numbered":    {numbered, []string{numbered}},
		"cut":         {key[:170], []string{key[:170]}},
		"cut in JSON": {toJSON([]string{key[:170], "next"}), []string{strings.Trim(toJSON(key[:170]), `"`)}},
		"as lines":    {toJSON(lines), lines[1 : len(lines)-1]},
		"no body":     {lines[0] + "\n...\n" + lines[len(lines)-1], nil},
		"certificate": {g.privateKey("CERTIFICATE"), nil},
	} {
		if got := found(c.text); !slices.Equal(got, c.want) {
			t.Errorf("%s:\n got %q\nwant %q", name, got, c.want)
		}
	}
}

func TestDecoysHideNothing(t *testing.T) {
	g := newGenerator(4)
	for title, format := range hostile {
		key := g.fill("ghp_<alnum:36>")
		text := string(g.repeat(format, 10_000)) + " " + key
		if !slices.ContainsFunc(found(text), func(value string) bool { return strings.HasSuffix(value, key) }) {
			t.Errorf("%s: the key is not found", title)
		}
	}
}

// The library's next version may build its patterns otherwise.
func TestEveryRuleIsUnderstood(t *testing.T) {
	rules := loadRules()
	if len(rules) < 200 {
		t.Errorf("only %d rules", len(rules))
	}
	for _, r := range rules {
		r.examples()
		source := r.pattern().String()
		hasTerminator := strings.Contains(source, `|$`) || strings.Contains(source, `$|`) || strings.Contains(source, `\z`)
		hasKeywords := len(r.Keywords) > 0 && !slices.ContainsFunc(r.Keywords, func(word string) bool {
			return len(word) < 2 || word != strings.ToLower(word)
		})
		if hasTerminator || !hasKeywords || !validKind.MatchString(r.ID) {
			t.Errorf("%s: %s, keywords %q", r.ID, source, r.Keywords)
		}
	}
}

// A random walk through a rule's program makes a text that it nearly always matches.
func TestAutomatonAgreesWithRegexp(t *testing.T) {
	g := newGenerator(10)
	matched := 0
	rules := loadRules()
	for _, r := range rules {
		a := r.automaton()
		reference := regexp.MustCompile(strings.ReplaceAll(r.pattern().String(), `\b`, ""))
		reference.Longest()
		waits := func(pc uint32) bool { return len(a.program.Inst[pc].Rune) > 0 }
		for range 4 {
			var text []byte
			for set := a.initial(); len(text) < 300 && slices.ContainsFunc(set, waits); {
				c := byte(' ' + g.IntN(95))
				if next := a.step(set, c); next != nil && c != '\\' {
					set, text = next, append(text, c)
				}
			}
			end, _ := a.longest(text, 0)
			if want := len(reference.Find(text)); end != want {
				t.Errorf("%s: %d bytes of %q, want %d", r.ID, end, text, want)
			}
			matched += min(end, 1)
		}
	}
	if matched < 3*len(rules) {
		t.Errorf("only %d texts matched", matched)
	}
}

func TestCleanTextAllocatesNothing(t *testing.T) {
	text := []byte(ordinaryResults["prose"] + ordinaryResults["code"])
	if n := testing.AllocsPerRun(10, func() { Find(text) }); n > 0 {
		t.Errorf("%v allocations", n)
	}
}

var (
	validKind      = regexp.MustCompile(`^[\w.-]{1,64}$`)
	anyPlaceholder = regexp.MustCompile(`\[secret:[\w.-]{1,64}:[a-z2-7]{16}\]`)
)

// blankOut checks the matches in text, and replaces them with letters.
func blankOut(t *testing.T, text string) string {
	t.Helper()
	placeholders := anyPlaceholder.FindAllStringIndex(text, -1)
	var result strings.Builder
	done := 0
	for _, m := range Find([]byte(text)) {
		overlaps := slices.ContainsFunc(placeholders, func(p []int) bool { return p[0] < m.End && m.Start < p[1] })
		if m.Start < done || m.End <= m.Start || overlaps || !validKind.MatchString(m.Kind) {
			t.Fatalf("bad match %v in %q", m, text)
		}
		result.WriteString(text[done:m.Start] + "ZZ")
		done = m.End
	}
	return result.String() + text[done:]
}

// checkJSON checks that JSON made of two texts keeps its form, also inside another string.
func checkJSON(t *testing.T, a, b string) {
	t.Helper()
	if masked := blankOut(t, a); json.Valid([]byte(a)) && !json.Valid([]byte(masked)) {
		t.Fatalf("%s\nbecame\n%s", a, masked)
	}
	inner := toJSON([]any{a, 1234567890, b, map[string]any{a: b}, map[string]any{b: true}})
	for _, inner := range []string{inner, strings.ReplaceAll(inner, "/", `\/`)} {
		var nested string
		if err := json.Unmarshal([]byte(blankOut(t, toJSON(inner))), &nested); err != nil {
			t.Fatalf("%v in %s", err, blankOut(t, toJSON(inner)))
		}
		for _, masked := range []string{blankOut(t, inner), nested} {
			var items []any
			if err := json.Unmarshal([]byte(masked), &items); err != nil || len(items) != 5 {
				t.Fatalf("%s\nbecame\n%s", inner, masked)
			}
		}
	}
}

// jumble joins pieces of secrets, their surroundings and the characters that JSON escapes.
func (g generator) jumble() string {
	pieces := []string{`"`, `\`, "\n", "'", "=", ":", " ", ",", "<", "é", "/", "@", "u", "n", "password", "api_key=", "://a:", "pm_<alnum:36>", "value",
		"<alnum:20>", "<json:12>.<json:20>.", "[secret:key:" + lower[:16] + "]", "Bearer ", g.privateKey("PRIVATE KEY")}
	var text strings.Builder
	for range 1 + g.IntN(8) {
		from := [][]string{pieces, pieces, pieces, marked, clean}[g.IntN(5)]
		piece := strings.NewReplacer("«", "", "»", "").Replace(g.fill(from[g.IntN(len(from))]))
		if g.IntN(4) == 0 {
			piece = piece[:g.IntN(len(piece))]
		}
		text.WriteString(piece)
	}
	return text.String()
}

func TestJSONStaysValid(t *testing.T) {
	g := newGenerator(5)
	for range 1500 {
		checkJSON(t, g.jumble(), g.jumble())
	}
}

func FuzzFind(f *testing.F) {
	g := newGenerator(6)
	for range 50 {
		f.Add(g.jumble(), g.jumble())
	}
	f.Fuzz(checkJSON)
}
