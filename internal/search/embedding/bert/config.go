package bert

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"contextweaver/internal/search/embedding/bert/tokenizer"
)

// The files of a model's folder.
const (
	ConfigFile    = "config.json"
	TokenizerFile = "tokenizer.json"
	WeightsFile   = "model.safetensors"

	modulesFile  = "modules.json"
	sentenceFile = "sentence_bert_config.json"
	poolingFile  = "1_Pooling/config.json"
)

// OptionalFiles returns the settings of sentence-transformers. Without them, a
// model pools by the mean, and reads as many tokens as it has positions.
func OptionalFiles() []string { return []string{modulesFile, sentenceFile, poolingFile} }

const (
	// maxTokens bounds a text, and so the scratch memory, whatever the model allows.
	maxTokens = 512
	// maxDimension bounds each size in a config, so that their products cannot overflow.
	maxDimension = 1 << 14
	// MaxSettingsBytes bounds each file but the weights.
	MaxSettingsBytes = 64 << 20
)

// errUnsupported marks a model of a kind that this package cannot run.
var errUnsupported = errors.New("only BERT sentence models with mean or CLS pooling are supported")

type config struct {
	Type          string   `json:"model_type"`
	Architectures []string `json:"architectures"`
	Activation    string   `json:"hidden_act"`
	PositionType  string   `json:"position_embedding_type"`
	Width         int      `json:"hidden_size"`
	InnerWidth    int      `json:"intermediate_size"`
	Layers        int      `json:"num_hidden_layers"`
	Heads         int      `json:"num_attention_heads"`
	Positions     int      `json:"max_position_embeddings"`
	TokenTypes    int      `json:"type_vocab_size"`
	Vocabulary    int      `json:"vocab_size"`
	Epsilon       float32  `json:"layer_norm_eps"`

	maxTokens int
	lowercase bool
	poolFirst bool // a text's vector is its first token's, not the mean of all
}

// CheckConfig reports whether the config and the optional files in dir describe a model that Load can run.
func CheckConfig(dir string) error {
	_, err := readConfig(dir)
	return err
}

// CheckTokenizer is CheckConfig for the tokenizer.
func CheckTokenizer(dir string) error {
	_, err := readTokenizer(dir)
	return err
}

func readConfig(dir string) (config, error) {
	c := config{Activation: "gelu", PositionType: "absolute", TokenTypes: 2, Epsilon: 1e-12}
	if err := readJSON(dir, ConfigFile, &c); err != nil {
		return c, err
	}
	switch {
	case c.Type != "bert":
		return c, fmt.Errorf("its type is %q, and %w", c.Type, errUnsupported)
	case len(c.Architectures) > 0 && !slices.Contains(c.Architectures, "BertModel"):
		return c, fmt.Errorf("it is a %q, and %w", c.Architectures[0], errUnsupported)
	case c.Activation != "gelu" || c.PositionType != "absolute":
		return c, fmt.Errorf("it has %q activation and %q positions, and %w", c.Activation, c.PositionType, errUnsupported)
	}
	sizes := []int{c.Width, c.InnerWidth, c.Layers, c.Heads, c.Positions, c.TokenTypes}
	inRange := slices.Min(sizes) > 0 && slices.Max(sizes) <= maxDimension && c.Vocabulary > 0
	if !inRange || c.Width%c.Heads != 0 {
		return c, fmt.Errorf("%s has sizes that no model has", ConfigFile)
	}
	err := c.readSentenceSettings(dir)
	return c, err
}

func (c *config) readSentenceSettings(dir string) error {
	var modules []struct{ Type string }
	var pooling map[string]any
	var sentence struct {
		MaxTokens int  `json:"max_seq_length"`
		Lowercase bool `json:"do_lower_case"`
	}
	err := cmp.Or(
		readOptionalJSON(dir, modulesFile, &modules),
		readOptionalJSON(dir, sentenceFile, &sentence),
		readOptionalJSON(dir, poolingFile, &pooling))
	if err != nil {
		return err
	}
	c.lowercase = sentence.Lowercase
	c.maxTokens = min(cmp.Or(sentence.MaxTokens, maxTokens), c.Positions, maxTokens)
	if c.maxTokens < 2 {
		return fmt.Errorf("its texts are limited to %d tokens", c.maxTokens)
	}
	for _, module := range modules {
		name := module.Type[strings.LastIndex(module.Type, ".")+1:]
		if !slices.Contains([]string{"Transformer", "Pooling", "Normalize"}, name) {
			return fmt.Errorf("it has a %q module, and %w", name, errUnsupported)
		}
	}
	switch mode := poolingMode(pooling); mode {
	case "", "mean", "mean_tokens":
	case "cls", "cls_token":
		c.poolFirst = true
	default:
		return fmt.Errorf("it pools by %q, and %w", mode, errUnsupported)
	}
	return nil
}

// poolingMode reads either form of the setting: one name, or a flag for each mode.
func poolingMode(settings map[string]any) string {
	if name, named := settings["pooling_mode"]; named {
		return fmt.Sprint(name)
	}
	var modes []string
	for key, value := range settings {
		mode, isMode := strings.CutPrefix(key, "pooling_mode_")
		if isMode && value == true {
			modes = append(modes, mode)
		}
	}
	slices.Sort(modes)
	return strings.Join(modes, " and ")
}

func readTokenizer(dir string) (*tokenizer.Tokenizer, error) {
	data, err := readFile(dir, TokenizerFile)
	if err != nil {
		return nil, err
	}
	t, err := tokenizer.Parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", TokenizerFile, err)
	}
	return t, nil
}

func readOptionalJSON(dir, name string, into any) error {
	err := readJSON(dir, name, into)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func readJSON(dir, name string, into any) error {
	data, err := readFile(dir, name)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, into); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

func readFile(dir, name string) ([]byte, error) {
	path := filepath.Join(dir, name)
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if info.Size() > MaxSettingsBytes {
		return nil, fmt.Errorf("%s is over %d MiB", name, MaxSettingsBytes>>20)
	}
	data, err := os.ReadFile(path)
	return bytes.TrimPrefix(data, []byte("\uFEFF")), err
}
