package hdfs

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	krb "github.com/jcmturner/gokrb5/v8/client"
	krbconfig "github.com/jcmturner/gokrb5/v8/config"
	"github.com/jcmturner/gokrb5/v8/credentials"
)

// kerberosClient reads the ticket cache. Each new connection does so, to pick up what kinit has renewed.
func kerberosClient() (*krb.Client, error) {
	c, err := loadTickets()
	if err != nil { // not wrapped, lest a missing cache be taken for a missing file on HDFS
		return nil, errors.New("the cluster needs a Kerberos ticket, as kinit gets: " + err.Error())
	}
	return c, nil
}

func loadTickets() (_ *krb.Client, err error) {
	config, err := krbconfig.Load(cmp.Or(os.Getenv("KRB5_CONFIG"), "/etc/krb5.conf"))
	if _, harmless := errors.AsType[krbconfig.UnsupportedDirective](err); err != nil && !harmless {
		return nil, err
	}
	path := strings.TrimPrefix(cmp.Or(os.Getenv("KRB5CCNAME"), fmt.Sprintf("/tmp/krb5cc_%d", os.Getuid())), "FILE:")
	if strings.Contains(path, ":") && !filepath.IsAbs(path) {
		return nil, fmt.Errorf("only a ticket cache in a file can be read, not %s; set KRB5CCNAME=FILE:PATH", path)
	}
	defer func() {
		if recover() != nil { // the parser does not check lengths
			err = fmt.Errorf("%s is not a ticket cache", path)
		}
	}()
	cache, err := credentials.LoadCCache(path)
	if err != nil {
		return nil, err
	}
	c, err := krb.NewFromCCache(cache, config)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return c, nil
}
