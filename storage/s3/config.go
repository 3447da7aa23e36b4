package s3

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"gopkg.in/ini.v1"

	"github.com/gohfile/go-hfile/storage/internal/remote"
)

// Options override the environment. A zero field is taken from the AWS variables, and then from the profile.
type Options struct {
	Endpoint string // the http:// or https:// URL of a service other than Amazon's
	Region   string
	Profile  string

	AccessKeyID, SecretAccessKey, SessionToken string
	Anonymous                                  bool // sends no credentials, for a public bucket

	Timeout  time.Duration // after which a silent connection is given up; 30 seconds by default
	RetryFor time.Duration // how long a failing request is repeated; a minute by default
	TempDir  string        // where each file being written keeps its next part
}

// A section holds the settings under one heading of AWS's files. A nested one is named like "s3.endpoint_url".
type section map[string]string

type config struct {
	Options
	sections map[string]section // by their headings in the config file, with "profile default" for "default"
	profile  section
}

func loadConfig(o Options) (*config, error) {
	c := &config{Options: o, sections: map[string]section{}}
	if err := cmp.Or(c.loadFile("AWS_CONFIG_FILE", "config", ""), c.loadFile("AWS_SHARED_CREDENTIALS_FILE", "credentials", "profile ")); err != nil {
		return nil, err
	}
	if c.profile = c.sections["profile "+c.profileName()]; c.profile == nil && c.profileName() != "default" {
		return nil, fmt.Errorf("the AWS profile %q is in neither the config file nor the credentials file", c.profileName())
	}
	return c, nil
}

func (c *config) profileName() string { return cmp.Or(c.Profile, os.Getenv("AWS_PROFILE"), "default") }

func (c *config) loadFile(variable, name, headingPrefix string) error {
	path := os.Getenv(variable)
	if home, err := os.UserHomeDir(); path == "" && err == nil {
		path = filepath.Join(home, ".aws", name)
	}
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	file, err := ini.LoadSources(ini.LoadOptions{AllowNestedValues: true, SpaceBeforeInlineComment: true}, text)
	if err != nil { // which quotes the line, and so perhaps a key
		return fmt.Errorf("%s has a line that is neither a [heading] nor a setting", path)
	}
	for _, s := range file.Sections() {
		heading := headingPrefix + s.Name()
		if heading == "default" {
			heading = "profile default"
		}
		if c.sections[heading] == nil {
			c.sections[heading] = section{}
		}
		for _, key := range s.Keys() {
			c.sections[heading][key.Name()] = key.Value()
			for _, line := range key.NestedValues() {
				name, value, _ := strings.Cut(line, "=")
				c.sections[heading][key.Name()+"."+strings.TrimSpace(name)] = strings.TrimSpace(value)
			}
		}
	}
	return nil
}

func (c *config) region() string {
	return cmp.Or(c.Region, os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION"), c.profile["region"])
}

// serviceURL returns the endpoint that is configured for "s3" or "sts", if any.
func (c *config) serviceURL(service string) string {
	return cmp.Or(os.Getenv("AWS_ENDPOINT_URL_"+strings.ToUpper(service)), os.Getenv("AWS_ENDPOINT_URL"),
		c.sections["services "+c.profile["services"]][service+".endpoint_url"], c.profile["endpoint_url"])
}

func (c *config) endpoint() (*url.URL, error) {
	u, err := url.Parse(cmp.Or(c.Endpoint, c.serviceURL("s3"), "https://s3.amazonaws.com"))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil || strings.Trim(u.Path, "/") != "" {
		return nil, errors.New("the endpoint for S3 must be http://HOST[:PORT] or https://HOST[:PORT], with no credentials or path")
	}
	return u, nil
}

func (c *config) transport() (*http.Transport, error) {
	t := &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         remote.Dialer{Timeout: c.Timeout}.DialContext,
		MaxIdleConnsPerHost: 256,
		IdleConnTimeout:     15 * time.Second, // S3 closes them after about 20
		DisableCompression:  true,
	}
	if path := cmp.Or(os.Getenv("AWS_CA_BUNDLE"), c.profile["ca_bundle"]); path != "" {
		t.TLSClientConfig = &tls.Config{RootCAs: x509.NewCertPool()}
		if text, _ := os.ReadFile(path); !t.TLSClientConfig.RootCAs.AppendCertsFromPEM(text) {
			return nil, fmt.Errorf("no certificates can be read from the CA bundle %s", path)
		}
	}
	return t, nil
}
