package credential

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
)

// A generator makes up credentials and ordinary results.
type generator struct{ *rand.Rand }

func newGenerator(seed uint64) generator { return generator{rand.New(rand.NewPCG(seed, 0))} }

const (
	lower  = "abcdefghijklmnopqrstuvwxyz"
	upper  = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	number = "0123456789"
)

var alphabets = map[string]string{
	"digit":  number,
	"hex":    number + "abcdef",
	"lower":  lower + number,
	"upper":  upper + number,
	"letter": lower + upper,
	"alnum":  lower + upper + number,
	"b32":    upper + "234567",
	"b64":    lower + upper + number + "+/",
	"url":    lower + upper + number + "-_",
	"bech32": "QPZRY9X8GF2TVDW0S3JN54KHCE6MUA7L",
	"symbol": lower + upper + number + "!#%*+^~",
}

var blank = regexp.MustCompile(`<(\w+):(\d+)>`)

// fill replaces each <alphabet:size> in a format with random characters.
func (g generator) fill(format string) string {
	format = strings.ReplaceAll(format, "<uuid>", "<hex:8>-<hex:4>-4<hex:3>-a<hex:3>-<hex:12>")
	return blank.ReplaceAllStringFunc(format, func(field string) string {
		parts := blank.FindStringSubmatch(field)
		size, _ := strconv.Atoi(parts[2])
		if parts[1] == "json" {
			return base64.RawURLEncoding.EncodeToString([]byte(g.fill(`{"sub":"<alnum:` + parts[2] + `>"}`)))
		}
		alphabet := alphabets[parts[1]]
		text := make([]byte, size)
		for i := range text {
			text[i] = alphabet[g.IntN(len(alphabet))]
		}
		return string(text)
	})
}

// A kind is a credential as its provider issues it. One with a name has no mark of its own, and is found by that name.
type kind struct{ title, format, name string }

var kinds = []kind{
	{"1Password service account", "ops_eyJ<alnum:600>", ""},
	{"age", "AGE-SECRET-KEY-1<bech32:58>", ""},
	{"Anthropic", "sk-ant-api03-<url:93>AA", ""},
	{"Atlassian", "ATATT3xFfGF0<url:171>=<upper:8>", ""},
	{"AWS key id", "AKIA<b32:16>", ""},
	{"Azure client secret", "<alnum:3>8Q~<url:34>", ""},
	{"Databricks", "dapi<hex:32>", ""},
	{"DigitalOcean", "dop_v1_<hex:64>", ""},
	{"Doppler", "dp.pt.<alnum:43>", ""},
	{"GitHub classic", "ghp_<alnum:36>", ""},
	{"GitHub fine-grained", "github_pat_11<upper:20>_<alnum:59>", ""},
	{"GitHub app", "ghs_<alnum:36>", ""},
	{"GitLab", "glpat-<url:20>", ""},
	{"Google API", "AIzaSy<url:33>", ""},
	{"Grafana", "glsa_<alnum:32>_<hex:8>", ""},
	{"Hugging Face", "hf_<letter:34>", ""},
	{"JWT", "<json:12>.<json:90>.<url:43>", ""},
	{"Linear", "lin_api_<alnum:40>", ""},
	{"Notion", "ntn_<digit:11><alnum:35>", ""},
	{"npm", "npm_<alnum:36>", ""},
	{"OpenAI", "sk-proj-<url:74>T3BlbkFJ<url:73>A", ""},
	{"Perplexity", "pplx-<alnum:48>", ""},
	{"Postman", "PMAK-<hex:24>-<hex:34>", ""},
	{"Pulumi", "pul-<hex:40>", ""},
	{"PyPI", "pypi-AgEIcHlwaS5vcmc<url:150>", ""},
	{"RubyGems", "rubygems_<hex:48>", ""},
	{"SendGrid", "SG.<url:22>.<url:43>", ""},
	{"Shopify", "shpat_<hex:32>", ""},
	{"Slack bot", "xoxb-<digit:12>-<digit:13>-<alnum:24>", ""},
	{"Slack webhook", "hooks.slack.com/services/T<upper:10>/B<upper:10>/<alnum:24>", ""},
	{"Stripe", "sk_live_51<alnum:97>", ""},
	{"Terraform Cloud", "<alnum:14>.atlasv1.<alnum:67>", ""},
	{"Twilio key", "SK<hex:32>", ""},
	{"Vault", "hvs.CAES<url:91>", ""},
	{"AWS secret key", "<b64:40>", "aws_secret_access_key"},
	{"Azure storage", "<b64:86>==", "account_key"},
	{"Cloudflare", "<url:40>", "cloudflare_api_token"},
	{"Datadog", "<hex:32>", "dd_api_key"},
	{"Discord bot", "MT<alnum:24>.<url:6>.<url:38>", "discord_token"},
	{"Google OAuth secret", "GOCSPX-<url:28>", "client_secret"},
	{"Google OAuth token", "ya29.<url:160>", "access_token"},
	{"Groq", "gsk_<alnum:52>", "groq_api_key"},
	{"Heroku", "<uuid>", "heroku_api_key"},
	{"Stripe webhook", "whsec_<alnum:32>", "webhook_secret"},
	{"Telegram bot", "<digit:10>:AA<url:33>", "bot_token"},
	{"Twilio token", "<hex:32>", "twilio_auth_token"},
	{"Password of letters and digits", "<alnum:16>", "db_password"},
	{"Password with symbols", "<symbol:14>", "password"},
}

// A setting puts a name and a value into a text.
type setting struct {
	title string
	write func(name, value string) string
}

var settings = []setting{
	{"JSON", func(name, value string) string { return toJSON(map[string]any{"id": 7, name: value, "zone": "eu"}) }},
	{"JSON in JSON", func(name, value string) string {
		inner := strings.ReplaceAll(toJSON(map[string]any{name: value, "zone": "eu"}), "/", `\/`)
		return toJSON(map[string]any{"body": inner})
	}},
	{"env file", func(name, value string) string {
		return "PORT=80\n" + strings.ToUpper(name) + "=" + value + "\nDEBUG=0\n"
	}},
	{"YAML", func(name, value string) string { return "app:\n  " + name + ": " + value + "\n  replicas: 2\n" }},
	{"URL", func(name, value string) string { return "https://api.test/v1/items?" + name + "=" + value + "&page=2" }},
	{"log", func(name, value string) string {
		return "08:00:01 WARN refused (" + name + "=" + value + "), retrying\n"
	}},
}

func toJSON(value any) string {
	data, _ := json.Marshal(value)
	return string(data)
}

func (g generator) privateKey(label string) string {
	dashes := strings.Repeat("-", 5)
	body := g.fill("MII<b64:61>\n" + strings.Repeat("<b64:64>\n", 5) + "Q<b64:9>==\n")
	return fmt.Sprintf("%[1]sBEGIN %[2]s%[1]s\n%[3]s%[1]sEND %[2]s%[1]s", dashes, label, body)
}

// ordinaryResults has, for each sort of result that holds no secret, the format of one record.
var ordinaryResults = map[string]string{
	"log":          "2026-05-04T08:00:<digit:2>Z INFO api served /orders/<digit:5> to user <digit:3> in <digit:2> ms trace=<hex:32>\n",
	"rows":         `{"id":"<uuid>","key":"<alnum:20>","etag":"<b64:27>=","author":"<letter:8>","url":"https://api.test:8443/u/<digit:6>"},`,
	"pages":        `{"nextPageToken":"<url:60>","next_token":"<b64:80>","cursor":"<alnum:40>","idempotency_key":"<uuid>","total_tokens":<digit:6>},`,
	"package-lock": "\"node_modules/js-tokens\": {\n\"resolved\": \"https://registry.test/js-tokens/-/js-tokens-4.0.<digit:1>.tgz\",\n\"integrity\": \"sha512-<b64:86>==\"\n},\n",
	"go.sum":       "example.org/oauth2/token v0.<digit:2>.0/go.mod h1:<b64:43>=\n",
	"Cargo.lock":   "[[package]]\nname = \"secret-service\"\nversion = \"3.0.<digit:1>\"\nchecksum = \"<hex:64>\"\n\n",
	"git log":      "commit <hex:40>\nAuthor: A <a@example.org>\n\n    Rotate the sourcegraph token: see <hex:12>\n\n",
	"base64":       "<b64:400>",
	"MIME":         "<b64:76>\r\n",
	"code":         "\tpassword = os.Getenv(\"DB_PASSWORD\")\n\tif token := s.nextToken(key); token != nil {\n\t\treturn api.Call(ctx, Options{APIKey: cfg.APIKey, Secret: secret})\n\t}\n",
	"prose":        "They ask for the API key, and the token is kept a secret. Pass the password to the auth service, as the linear guide says.\n",
}

// repeat fills a format again and again, up to a size.
func (g generator) repeat(format string, size int) []byte {
	var text []byte
	for len(text) < size {
		text = append(text, g.fill(format)...)
	}
	return text
}
