package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/minio/minio-go/v7/pkg/credentials"
)

// A retriever gets one set of credentials.
type retriever func(*credentials.CredContext) (credentials.Value, error)

func fixed(id, secret, token string) (retriever, error) {
	if id == "" || secret == "" {
		return nil, errors.New("an AWS access key needs both its ID and its secret")
	}
	return func(*credentials.CredContext) (credentials.Value, error) {
		return credentials.Value{AccessKeyID: id, SecretAccessKey: secret, SessionToken: token, SignerType: credentials.SignatureV4}, nil
	}, nil
}

// credentials takes the first source that is configured. If that fails, no other identity takes its place.
func (c *config) credentials(ctx context.Context, transport *http.Transport) (*credentials.Credentials, error) {
	if c.Anonymous {
		return credentials.NewStatic("", "", "", credentials.SignatureAnonymous), nil
	}
	retrieve, err := c.chooseSource()
	if err != nil {
		return nil, err
	}
	found := credentials.New(&provider{retrieve: retrieve, client: &http.Client{Transport: transport}})
	_, err = found.GetWithContext(&credentials.CredContext{Context: ctx})
	return found, err
}

func (c *config) chooseSource() (retriever, error) {
	if c.AccessKeyID != "" || c.SecretAccessKey != "" {
		return fixed(c.AccessKeyID, c.SecretAccessKey, c.SessionToken)
	}
	if c.Profile == "" && os.Getenv("AWS_ACCESS_KEY_ID")+os.Getenv("AWS_SECRET_ACCESS_KEY") != "" {
		return fromEnvironment()
	}
	if retrieve, err := c.fromProfile(c.profileName(), nil); retrieve != nil || err != nil {
		return retrieve, err
	}
	if path := os.Getenv("AWS_WEB_IDENTITY_TOKEN_FILE"); path != "" {
		return c.fromWebIdentity(path, os.Getenv("AWS_ROLE_ARN")), nil
	}
	return fromMachine()
}

func fromEnvironment() (retriever, error) {
	return fixed(os.Getenv("AWS_ACCESS_KEY_ID"), os.Getenv("AWS_SECRET_ACCESS_KEY"), os.Getenv("AWS_SESSION_TOKEN"))
}

// fromProfile returns nil for a profile that says nothing of credentials. Via lists the profiles that led to it.
func (c *config) fromProfile(name string, via []string) (retriever, error) {
	p := c.sections["profile "+name]
	hasKey := p["aws_access_key_id"]+p["aws_secret_access_key"] != ""
	switch {
	case hasKey && (p["role_arn"] == "" || len(via) > 0):
		return fixed(p["aws_access_key_id"], p["aws_secret_access_key"], p["aws_session_token"])
	case p["role_arn"] != "" && p["web_identity_token_file"] != "":
		return c.fromWebIdentity(p["web_identity_token_file"], p["role_arn"]), nil
	case p["role_arn"] != "":
		source, err := c.sourceForRole(name, via)
		return c.assumeRole(p, source), err
	case p["credential_process"]+p["sso_session"]+p["sso_start_url"] != "":
		return (&credentials.FileAWSCredentials{Profile: name}).RetrieveWithCredContext, nil
	}
	return nil, nil
}

func (c *config) sourceForRole(name string, via []string) (source retriever, err error) {
	switch p := c.sections["profile "+name]; {
	case p["mfa_serial"] != "":
		return nil, fmt.Errorf("the AWS profile %q needs an MFA code, which cannot be asked for; use aws configure export-credentials", name)
	case p["credential_source"] == "Environment":
		return fromEnvironment()
	case p["credential_source"] != "":
		return fromMachine()
	case !slices.Contains(via, name):
		source, err = c.fromProfile(p["source_profile"], append(via, name))
	}
	if source == nil && err == nil {
		err = fmt.Errorf("the AWS profile %q has a role_arn, but no source_profile with credentials", name)
	}
	return source, err
}

func (c *config) stsURL() string {
	region := cmp.Or(c.region(), "us-east-1")
	amazon := "https://sts." + region + ".amazonaws.com"
	if strings.HasPrefix(region, "cn-") {
		amazon += ".cn"
	}
	return cmp.Or(c.serviceURL("sts"), amazon)
}

func (c *config) assumeRole(p section, source retriever) retriever {
	return func(cc *credentials.CredContext) (credentials.Value, error) {
		key, err := source(cc)
		if err != nil {
			return key, err
		}
		return (&credentials.STSAssumeRole{STSEndpoint: c.stsURL(), Options: credentials.STSAssumeRoleOptions{
			AccessKey: key.AccessKeyID, SecretKey: key.SecretAccessKey, SessionToken: key.SessionToken, Location: cmp.Or(c.region(), "us-east-1"),
			RoleARN: p["role_arn"], RoleSessionName: cmp.Or(p["role_session_name"], "hfile"), ExternalID: p["external_id"],
		}}).RetrieveWithCredContext(cc)
	}
}

func (c *config) fromWebIdentity(tokenPath, role string) retriever {
	return (&credentials.STSWebIdentity{STSEndpoint: c.stsURL(), RoleARN: role, GetWebIDTokenExpiry: func() (*credentials.WebIdentityToken, error) {
		token, err := os.ReadFile(tokenPath)
		return &credentials.WebIdentityToken{Token: strings.TrimSpace(string(token))}, err
	}}).RetrieveWithCredContext
}

var errNoCredentials = errors.New("no AWS credentials were found: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE")

// fromMachine uses the role of the container, or else that of the EC2 instance.
func fromMachine() (retriever, error) {
	direct := &http.Client{Timeout: 2 * time.Second, Transport: &http.Transport{DisableKeepAlives: true}} // never by a proxy
	if os.Getenv("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI")+os.Getenv("AWS_CONTAINER_CREDENTIALS_FULL_URI") != "" {
		return (&credentials.IAM{Client: direct}).RetrieveWithCredContext, nil
	}
	if strings.EqualFold(os.Getenv("AWS_EC2_METADATA_DISABLED"), "true") {
		return nil, errNoCredentials
	}
	instance := &credentials.IAM{Client: direct, Endpoint: strings.TrimSuffix(os.Getenv("AWS_EC2_METADATA_SERVICE_ENDPOINT"), "/")}
	return func(cc *credentials.CredContext) (credentials.Value, error) {
		value, err := instance.RetrieveWithCredContext(cc)
		if err != nil {
			err = fmt.Errorf("%w (asking for an instance's role: %w)", errNoCredentials, err)
		}
		return value, err
	}, nil
}

// A provider keeps credentials until shortly before they expire. The client calls it under a lock.
type provider struct {
	retrieve retriever
	client   *http.Client
	valid    bool
	renewAt  time.Time // zero for never
}

func (p *provider) IsExpired() bool {
	return !p.valid || !p.renewAt.IsZero() && time.Now().After(p.renewAt)
}

func (p *provider) Retrieve() (credentials.Value, error) {
	return p.RetrieveWithCredContext(&credentials.CredContext{})
}

func (p *provider) RetrieveWithCredContext(cc *credentials.CredContext) (credentials.Value, error) {
	value, err := p.retrieve(&credentials.CredContext{Client: p.client, Context: cc.Context})
	if p.valid, p.renewAt = err == nil, value.Expiration; err != nil {
		// Not wrapped, lest a missing token file be taken for a missing object.
		return value, errors.New("getting credentials for S3: " + err.Error())
	}
	if !p.renewAt.IsZero() {
		p.renewAt = p.renewAt.Add(-min(5*time.Minute, time.Until(p.renewAt)/2))
	}
	return value, nil
}
