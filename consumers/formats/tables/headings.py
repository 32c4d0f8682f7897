"""What the tools that export posts call their columns, and how they spell kinds.

Headings are written without case, punctuation or anything in brackets. In each list the earlier
ones are preferred, and a column is taken only if its values fit.
"""

from typing import NamedTuple

ACCOUNT_FIELDS = ("actor", "target", "reply_to", "repost_of", "quote_of", "mentions")

_WORDS = {
    "actor": """
        actor actorid authorid userid fromuserid fromuseridstr useridstr senderuserid senderid
        fromid twitterauthorid xauthorid twitterid authorchannelid externalauthorid
        extraauthorattributesid authorusername authorhandle screenname userscreenname
        senderscreenname twitterscreenname authorscreenname extraauthorattributesshortname
        fromusername fromuser userusername author username handle user sender influencer authorname
        from vertex1 extraauthorattributesname name source src
    """,
    "target": """
        target targetid recipient receiver receiverid recipientid toid receiverscreenname to dst
        vertex2
    """,
    "reply_to": """
        inreplytouserid inreplytouseridstr replytouserid replytouid replyuserid touserid
        inreplytoscreenname inreplytousername replytoscreenname replytousername replytosn
        tousername replieduser isreplytoname inreplytouser replytoname twitterreplyto xreplyto
    """,
    "repost_of": """
        retweetuserid retweeteduserid retweetedstatususerid retweetedstatususeridstr
        retweetedauthorid repostuserid reposteduserid retweetscreenname retweetedscreenname
        retweetedusername retweetusername retweetedstatususerscreenname retweeteduser
        repostusername repostedusername reposteduser retweetorquoteuserid retweetorquotescreenname
        twitterretweetof xrepostof xretweetof retweetof repostof retweetedtweet
    """,
    "quote_of": """
        quoteduserid quotedstatususerid quotedstatususeridstr quotedauthorid quotedscreenname
        quotedusername quotedstatususerscreenname quoteduser quotedauthor quoteof quoteurl
        quotedtweet retweetorquoteuserid retweetorquotescreenname
    """,
    "mentions": """
        mentions mentionsuserid usermentions entitiesmentions mentionsscreenname mentionedusers
        mentionedauthors
    """,
    "time": """
        relationshipdate time timestamp datetime tweetcreated tweetcreatedat tweettime tweetdate
        createdat createdutc postedat publishedat eventtime dateutc timeutc ts unixtimestamp
        createdtime parsedcreatedat publishdate publisheddate published pubdate date created
    """,
    "date": "date day",
    "zone": "timezone",
    "kind": """
        kind type action interaction eventtype interactiontype relationship engagementtype posttype
        tweettype messagetype threadentrytype
    """,
    "id": """
        importedid idstr id eventid tweetid postid statusid messageid commentid guid resourceid
        universalmessageid
    """,
    "ref": "ref parentid parentpostid parentuniversalmessageid",
    "reply_ref": """
        referencedtweetsrepliedtoid inreplytostatusidstr inreplytostatusid inreplytotweetid
        inreplytoid replytostatusid replytosid replytoid replytotweetid replytomessageid
        inresponsetotweetid replyid isreplytoid isreplyto
    """,
    "repost_ref": """
        referencedtweetsretweetedid retweetstatusid retweetedstatusidstr retweetedstatusid
        retweettweetid retweetedtweetid retweetedid retweetid repostid repostedid retweetorquoteid
    """,
    "quote_ref": """
        referencedtweetsquotedid quotedstatusidstr quotedstatusid quotedtweettweetid quotedtweetid
        quotedid quoteid retweetorquoteid
    """,
    "is_reply": "isreply",
    "is_repost": "isretweet isrepost retweet",
    "is_quote": "isquote isquotetweet isquotestatus",
    "text": """
        fulltext text tweettext rawcontent body content contents message tweet comment
        soundbitetext hitsentence snippet title
    """,
    "lang": "lang tweetlanguage language languageguess",
    "sentiment": "sentiment",
    "platform": "platform",
}
HEADINGS = {field: words.split() for field, words in _WORDS.items()}

POST_OR_ACCOUNT = ["replyto", "inreplyto", "parent"]
"""Some tools put the post that is answered there, and others its author."""
NEEDS_A_TARGET = ["source", "src"]
"""In an edge table these are the actor. Beside posts they are the app or the site."""
LAST_RESORTS = ["name"]
"""This may as well name a channel or a post, so any other column of actors comes first."""
OTHER_END = {
    "to": "from",
    "recipient": "sender",
    "receiver": "sender",
    "target": "source",
    "dst": "src",
}
"""For a heading of targets, that of the actors which goes with it."""
OF_REDDIT = ["subreddit", "createdutc"]
OF_AN_ARCHIVE = ["inreplytostatusid", "retweetedstatusid"]

KIND_WORDS = {
    "mentionsinreplyto": "mention",
    "mentionsinquote": "mention",
    "mentionsinretweet": "mention",
    "mentionsinquotereply": "mention",
    "originalpost": "post",
    "originaltweet": "post",
    "update": "post",
    "text": "post",
    "link": "post",
    "image": "post",
    "photo": "post",
    "video": "post",
}
"""Beyond those of a canonical event. A platform's name may come first, as in `Twitter Reply`."""


class Tool(NamedTuple):
    """A tool whose tables differ in more than their headings."""

    name: str = "csv"
    has_ids: bool = False
    """Its accounts go by id, though it gives mentions as handles."""
    escapes_text: bool = False
    """It writes line breaks as `\\n`, and leaves HTML's entities in."""
    lists_every_link: bool = False
    """Each mention has a row of its own, so the text must not give it again."""


_TWARC = Tool("twarc-csv", has_ids=True, escapes_text=True)
TOOLS = {
    "referencedtweetsrepliedtoid": _TWARC,
    "referencedtweetsretweetedid": _TWARC,
    "referencedtweetsquotedid": _TWARC,
    "vertex1": Tool("NodeXL", lists_every_link=True),
}
"""By a heading that only that tool has."""
