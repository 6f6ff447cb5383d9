// packages: libjsoup-java
// jars: jsoup.jar
// Parses broken HTML with jsoup, queries it with CSS selectors, and sanitizes it.
import org.jsoup.Jsoup;
import org.jsoup.nodes.Document;
import org.jsoup.safety.Safelist;

public class HtmlCleaning {
    public static void main(String[] args) {
        StringBuilder html = new StringBuilder("<title>Caf&eacute; &amp; bar</title><table>");
        for (int i = 0; i < 300; i++) {
            html.append("<tr class=r").append(i % 7).append("><td><b><i>item ").append(i).append("</b> &#x20AC;");
            html.append("<td><a href='../p?q=").append(i * i).append("' onclick=go()>more<script>go()</script>");
        }
        Document document = Jsoup.parse(html.toString(), "https://example.org/shop/list");
        System.out.println(document.title() + ": " + document.getAllElements().size() + " elements");
        for (var link : document.select("tr.r3:nth-child(10n) td:has(a) a[href~=\\d{5}]")) System.out.println(link.absUrl("href"));
        String clean = Jsoup.clean(document.body().html(), document.baseUri(), Safelist.relaxed());
        System.out.println(clean.length() + " " + clean.hashCode() + " " + clean.contains("go()"));
    }
}
