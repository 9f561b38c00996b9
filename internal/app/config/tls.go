package config

// TLS is the certificate that HTTP is served with. Its zero value serves plain HTTP.
type TLS struct {
	CertFile string // absolute path of the chain, in PEM
	KeyFile  string // absolute path of its private key, in PEM
}

func (c *Config) readTLS(v value) {
	v.section(keys{
		"cert_file": func(v value) { c.TLS.CertFile = v.file() },
		"key_file":  func(v value) { c.TLS.KeyFile = v.file() },
	})
	if (c.TLS.CertFile == "") != (c.TLS.KeyFile == "") {
		v.fail("needs both cert_file and key_file")
	}
}
